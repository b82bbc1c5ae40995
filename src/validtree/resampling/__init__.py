"""The multiscale bootstrap over features."""
