// RUN: check
// The present cache is as long as the total length says, or as the past one if that has room.
func.func @f(%q: tensor<1 x seq x 64 x f32>, %past: tensor<1 x 2 x past x 8 x f32>, %n: tensor<1xi32>, %mask: tensor<total x i64>) {
  %size = "onnx.Size"(%mask)
  %total = "onnx.Cast"(%size) {to = 6}
  %y, %k, %v = "com.microsoft.GroupQueryAttention"(%q, none, none, %past, %past, %n, %total) {num_heads = 4, kv_num_heads = 2}
  // expect: float32[1, seq, 32]; float32[1, 2, max(past, total), 8]; float32[1, 2, max(past, total), 8]
  return %y, %k, %v
}
// requires: total == past + seq or past >= total
// assumes: total <= 2147483647

// -----

// A total length that skips positions.
func.func @f(%q: tensor<1 x 1 x 64 x f32>, %pk: tensor<1 x 2 x 2 x 8 x f32>, %pv: tensor<1 x 2 x 2 x 8 x f32>, %n: tensor<1 x i32>) {
  %total = onnx.Constant dense<7> : tensor<i32>
  %y, %y1, %y2 = "com.microsoft.GroupQueryAttention"(%q, none, none, %pk, %pv, %n, %total) {num_heads = 4, kv_num_heads = 2}
  // error: neither adds 1 to a cache of 2 nor fits in it
  return %y, %y1, %y2
}

// -----

// The rotary table must reach the total length.
func.func @f(%q: tensor<1 x 1 x 64 x f32>, %pk: tensor<1 x 2 x 4 x 8 x f32>, %pv: tensor<1 x 2 x 4 x 8 x f32>, %n: tensor<1 x i32>, %cos: tensor<4 x 4 x f32>, %sin: tensor<4 x 4 x f32>) {
  %total = onnx.Constant dense<5> : tensor<i32>
  %y, %y1, %y2 = "com.microsoft.GroupQueryAttention"(%q, none, none, %pk, %pv, %n, %total, %cos, %sin) {num_heads = 4, kv_num_heads = 2, do_rotary = 1}
  // error: needs 5 positions, but `cos_cache` has 4
  return %y, %y1, %y2
}

// -----

// A cache of four-bit numbers is half as wide.
func.func @f(%q: tensor<1 x 1 x 64 x f32>, %pk: tensor<1 x 2 x 4 x 4 x ui8>, %pv: tensor<1 x 2 x 4 x 4 x ui8>, %n: tensor<1 x i32>) {
  %total = onnx.Constant dense<5> : tensor<i32>
  %y, %y1, %y2 = "com.microsoft.GroupQueryAttention"(%q, none, none, %pk, %pv, %n, %total) {num_heads = 4, kv_num_heads = 2, kv_cache_bit_width = 4}
  // expect: float32[1, 1, 32]; uint8[1, 2, 5, 4]; uint8[1, 2, 5, 4]
  return %y, %y1, %y2
}

// -----

// Sparse attention writes into its cache.
func.func @f(%q: tensor<batch x seq x 64 x f32>, %pk: tensor<batch x 2 x 256 x 8 x f32>, %pv: tensor<batch x 2 x 256 x 8 x f32>, %rows: tensor<1 x 5 x i32>, %columns: tensor<1 x 9 x i32>, %total: tensor<i32>, %n: tensor<batch x i32>) {
  %y, %y1, %y2 = "com.microsoft.SparseAttention"(%q, none, none, %pk, %pv, %rows, %columns, %total, %n) {num_heads = 4, kv_num_heads = 2, sparse_block_size = 64}
  // expect: float32[batch, seq, 32]; float32[batch, 2, 256, 8]; float32[batch, 2, 256, 8]
  return %y, %y1, %y2
}

// -----

// So does paged attention.
func.func @f(%q: tensor<tokens x 64 x f16>, %pk: tensor<9 x 256 x 2 x 8 x f16>, %pv: tensor<9 x 256 x 2 x 8 x f16>, %starts: tensor<3 x i32>, %n: tensor<2 x i32>, %pages: tensor<2 x 4 x i32>) {
  %y, %y1, %y2 = "com.microsoft.PagedAttention"(%q, none, none, %pk, %pv, %starts, %n, %pages) {num_heads = 4, kv_num_heads = 2}
  // expect: float16[tokens, 32]; float16[9, 256, 2, 8]; float16[9, 256, 2, 8]
  return %y, %y1, %y2
}

// -----

// And self-attention that shares its buffer.
func.func @f(%x: tensor<batch x 1 x 8 x f32>, %w: tensor<8 x 24 x f32>, %b: tensor<24 x f32>, %past: tensor<2 x batch x 2 x 64 x 4 x f32>, %filled: tensor<1 x i32>) {
  %y, %y1 = "com.microsoft.Attention"(%x, %w, %b, none, %past, none, %filled) {num_heads = 2, past_present_share_buffer = 1}
  // expect: float32[batch, 1, 8]; float32[2, batch, 2, 64, 4]
  return %y, %y1
}

// -----

// The weights hold queries, keys and values for every head.
func.func @f(%x: tensor<batch x seq x 8 x f32>, %w: tensor<8 x 20 x f32>) {
  %y = "com.microsoft.Attention"(%x, %w) {num_heads = 2}
  // error: cannot divide the 20 features of `weights` among 6 heads
  return %y
}

// -----

// Queries, keys and values interleaved in one operand.
func.func @f(%x: tensor<batch x seq x 2 x 3 x 4 x f16>) {
  %y = "com.microsoft.MultiHeadAttention"(%x) {num_heads = 2}
  // expect: float16[batch, seq, 8]
  return %y
}

// -----

// Keys and values interleaved in one.
func.func @f(%q: tensor<batch x seq x 8 x f16>, %kv: tensor<batch x keys x 2 x 2 x 4 x f16>) {
  %y = "com.microsoft.MultiHeadAttention"(%q, %kv) {num_heads = 2}
  // expect: float16[batch, seq, 8]
  return %y
}

// -----

// Tokens without padding.
func.func @f(%x: tensor<tokens x 8 x f32>, %w: tensor<8 x 28 x f32>, %b: tensor<28 x f32>, %offsets: tensor<2 x seq x i32>, %starts: tensor<3 x i32>) {
  %y = "com.microsoft.PackedAttention"(%x, %w, %b, %offsets, %starts) {num_heads = 2, qkv_hidden_sizes = [8, 8, 12]}
  // expect: float32[tokens, 12]
  return %y
}

// -----

// The same, already projected.
func.func @f(%x: tensor<tokens x 2 x 3 x 4 x f16>, %offsets: tensor<2 x seq x i32>, %starts: tensor<3 x i32>) {
  %y = "com.microsoft.PackedMultiHeadAttention"(%x, none, none, none, %offsets, %starts) {num_heads = 2}
  // expect: float16[tokens, 8]
  return %y
}

// -----

// Padding comes back as the offsets say.
func.func @f(%x: tensor<tokens x 8 x f32>, %offsets: tensor<batch x seq x i32>) {
  %y = "com.microsoft.RestorePadding"(%x, %offsets)
  // expect: float32[batch, seq, 8]
  return %y
}

// -----

// A rotary table bounds the sequence.
func.func @f(%x: tensor<batch x seq x 16 x f32>, %p: tensor<batch x seq x i64>, %cos: tensor<2048 x 4 x f32>, %sin: tensor<2048 x 4 x f32>) {
  %y = "com.microsoft.RotaryEmbedding"(%x, %p, %cos, %sin)
  // expect: float32[batch, seq, 16]
  return %y
}
// requires: seq <= 2048

// -----

// One bias for each head, query and key.
func.func @f(%table: tensor<32x8xf32>, %x: tensor<seq x f32>) {
  %n = "onnx.Size"(%x)
  %y = "com.microsoft.RelativePositionBias"(%table, %n, %n) {max_distance = 128} // expect: float32[1, 8, seq, seq]
  return %y
}
