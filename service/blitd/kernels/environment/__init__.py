"""Environment maps: resampling them into cubes, and convolving them with a lobe."""
