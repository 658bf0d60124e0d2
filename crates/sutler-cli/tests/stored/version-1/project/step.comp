#version 450
#include "parts/size.inc"
void main() {}
