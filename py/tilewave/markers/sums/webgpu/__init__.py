"""The marker engine on WebGPU."""
