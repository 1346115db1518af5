"""Work that puts many tasks to the jury: benchmarks, learning and mutation."""
