// A kernel with a mistake of each kind, to show that the stand-in finds them. It takes two blocks of 64 threads.
struct Mistake {
  uint32_t* words;  // 128 of them, unset
  uint32_t number;  // 0 for none
};

KERNEL(64) faulty(const Mistake m) {
  __shared__ uint32_t shared[64];
  uint32_t index = blockIdx.x * 64 + threadIdx.x;
  shared[threadIdx.x] = 0;
  __syncthreads();
  shared[threadIdx.x] = m.number == 1 ? m.words[index] : index;
  if (m.number != 2) __syncwarp();
  uint32_t sum = shared[threadIdx.x ^ 1];
  if (m.number != 3) __syncthreads();
  sum += shared[threadIdx.x ^ 32];
  if (m.number == 4) shared[threadIdx.x] = 0;
  if (m.number == 5 && lane() > 0) sum = warpSum(sum);
  m.words[m.number == 6 ? threadIdx.x : m.number == 7 ? index + 1 : index] = sum;
}
