#include <stdio.h>
#include <string.h>
void label(const char *name) { char copy[8]; strcpy(copy, name); puts(copy); }
