// weir::weir and weir::sim define the same names over different primitives, so a program must not mix them. Each source
// file refers to a symbol of the library that it was compiled for; see src/sys/link_guard.cpp.
#pragma once

#if defined(__ELF__)

extern "C" const char weir_compiled_for_weir_weir_and_not_weir_sim;
extern "C" const char weir_compiled_for_weir_sim_and_not_weir_weir;

namespace weir::detail::sys {

#ifdef WEIR_SIMULATED
[[gnu::used]] inline const char* const simulated_link_guard = &weir_compiled_for_weir_sim_and_not_weir_weir;
#else
[[gnu::used]] inline const char* const native_link_guard = &weir_compiled_for_weir_weir_and_not_weir_sim;
#endif

}  // namespace weir::detail::sys

#endif
