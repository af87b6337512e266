# What Doxygen reads in place of each header (sed -Ez).

# It takes `friend detail::name;` for a member that it cannot find.
s/\bfriend [A-Za-z_:<>]+;//g

# The reference leaves out weir::detail, but these two bases give public classes their functions: move them out of it.
s/\n((\/\/\/[^\n]*\n)+(template[^\n]*\n)?class (submitter|future_base) \{(\n[^}\n][^\n]*|\n)*\n\};)/} namespace weir {\n\1 } namespace weir::detail {/
s/public detail::(submitter|future_base)/public \1/g
/class future_base \{/s/\nprotected:/\nprivate:/
