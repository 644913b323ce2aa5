// The rows' side of `tile.inc`: for each input, four rows to a vector.

CONSTANT int kTileDepth = 16;
CONSTANT int kTileQuads = kTileSize / 4;

// The spare column puts the inputs of one row in different banks.
SHARED vec4 row_tile[kTileDepth][kTileQuads + 1];
