// As backprop.tw.
kernel void forward(global float *restrict partial, global const float *restrict input, global const float *restrict weight) {
  local float inputs[16], terms[16][16];
  int i = get_global_id(1), ty = get_local_id(1), unit = get_local_id(0);
  if (unit == 0) inputs[ty] = input[i];
  barrier(CLK_LOCAL_MEM_FENCE);
  terms[ty][unit] = weight[i * 16 + unit] * inputs[ty];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int gap = 1; gap < 16; gap *= 2) {
    if ((ty & (2 * gap - 1)) == 0) terms[ty][unit] += terms[ty + gap][unit];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (ty == 0) partial[get_group_id(1) * 16 + unit] = terms[0][unit];
}
