"""The marker engine on WebGL2: transposed, sorted, ranked and summed in GLSL."""
