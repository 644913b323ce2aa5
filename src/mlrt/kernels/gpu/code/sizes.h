// What the kernels and their plans must agree on. This is both GLSL and C++.

// Of every workgroup: the most that Vulkan guarantees.
const int kThreads = 128;

// The rows and the outputs of one workgroup of a tiled product.
const int kTileSize = 64;

// A workgroup of a product with few rows takes this many rows at once, if there is more than one,
const int kBandRows = 4;
// and this many of a panel's 16-byte words side by side: one 32-byte sector of a card's caches.
const int kStripWords = 2;
// Its inputs are a multiple of this, so that no word is partly used.
const int kStripInputs = 8;

// A workgroup of attention has this many queries, one for each component of a `vec4`.
const int kGroupQueries = 4;
const int kLargestHead = 512;
// After a part's `head_size` sums come its largest score and the total of its weights.
const int kPartExtras = 2;
