"""What every algorithm runs on: kernels, vectors, threads, blocks and observers."""
