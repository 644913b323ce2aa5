// A query whose scores are all -inf has no weights, and gives zeros.
void store_result(int query_index, int column, float sum, float total) {
  result[query_index * head_size + column] = floatBitsToUint(total) == 0u ? sum : sum / total;
}
