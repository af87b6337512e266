// Both libraries compile this file. A program that links the wrong one lacks a symbol, and one that needs both gets the
// last symbol twice. Either way, the linker's message names the cause.
#include <weir/detail/sys/link_guard.hpp>

#if defined(__ELF__)

#ifdef WEIR_SIMULATED
extern "C" const char weir_compiled_for_weir_sim_and_not_weir_weir = 0;
#else
extern "C" const char weir_compiled_for_weir_weir_and_not_weir_sim = 0;
#endif

extern "C" const char weir_link_either_weir_weir_or_weir_sim_but_not_both = 0;

#endif
