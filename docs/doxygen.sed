# What Doxygen reads in place of each header (sed -Ez).

# It takes `friend detail::name;` for a member that it cannot find.
s/\bfriend [A-Za-z_:<>]+;//g

# The reference leaves out weir::detail, but these bases give public classes their functions. Mark each, hide what is
# protected in it, and move it to namespace weir.
s/(\/\/\/[^\n]*\n)+(template[^\n]*\n)?class (adapter|future_base|promise_base|single_lane|submitter) [^\n]*(\n[^}\n][^\n]*|\n)*\n\};/@begin&@end/g
/@begin/s/\nprotected:/\nprivate:/g
/\nnamespace weir::detail \{/s/@begin/} namespace weir { /g
/\nnamespace weir::detail \{/s/@end/ } namespace weir::detail {/g
s/@begin/} /g
s/@end/ namespace detail {/g
s/public detail::keyed_lanes/public adapter/g
s/public detail::/public /g
