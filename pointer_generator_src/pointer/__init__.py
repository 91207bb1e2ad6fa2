"""What every pointer-generator shares, whatever its network. It depends on torch alone."""
