(struct_specifier name: (_) @space.type)
(union_specifier name: (_) @space.type)
(enum_specifier name: (_) @space.type)
