// As hotspot.tw.
#define STEPS 2
#define INNER (16 - 2 * STEPS)

kernel void advance(global float *restrict next, global const float *restrict now, global const float *restrict power) {
  local float tile[16][16], fresh[16][16];
  int ty = get_local_id(1), tx = get_local_id(0);
  int y = get_group_id(1) * INNER - STEPS + ty, x = get_group_id(0) * INNER - STEPS + tx;
  bool is_on_chip = 0 <= y && y < N && 0 <= x && x < N;
  float heating = 0;
  if (is_on_chip) {
    tile[ty][tx] = now[y * N + x];
    heating = power[y * N + x];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  int north = y > 0 ? ty - 1 : ty, south = y < N - 1 ? ty + 1 : ty;
  int west = x > 0 ? tx - 1 : tx, east = x < N - 1 ? tx + 1 : tx;
  bool is_computed = false;
  for (int step = 0; step < STEPS; step++) {
    is_computed = is_on_chip && step < ty && ty < 15 - step && step < tx && tx < 15 - step;
    if (is_computed) {
      float own = tile[ty][tx];
      float flow = 0.1f * (tile[north][tx] + tile[south][tx] - 2 * own) + 0.15f * (tile[ty][west] + tile[ty][east] - 2 * own);
      fresh[ty][tx] = own + heating + flow + 0.01f * (0.5f - own);
    }
    if (step < STEPS - 1) {
      barrier(CLK_LOCAL_MEM_FENCE);
      if (is_computed) tile[ty][tx] = fresh[ty][tx];
      barrier(CLK_LOCAL_MEM_FENCE);
    }
  }
  if (is_computed) next[y * N + x] = fresh[ty][tx];
}
