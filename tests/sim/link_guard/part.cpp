// Compiled once for each library, to be linked wrongly.
#include <weir/detail/sys.hpp>

#ifndef WEIR_SIMULATED
int main() {}
#endif
