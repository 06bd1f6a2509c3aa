"""The transforms of `scipy.fft`: arguments become a `Transform`, and that a `Recipe`, whose plan is cached."""
