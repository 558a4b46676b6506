(function_definition name: (_) @function) @scope.closed
(method_declaration name: (_) @function) @scope.closed
(anonymous_function) @scope.closed
(arrow_function) @scope.function
(class_declaration name: (_) @class (base_clause)? @bases (class_interface_clause)? @bases) @scope.class
(interface_declaration name: (_) @class (base_clause)? @bases) @scope.class
(trait_declaration name: (_) @class) @scope.class

(name) @name @space.function
(variable_name (name) @space.variable @private)
(member_access_expression object: (_) @owner name: (name) @member)
(member_call_expression object: (_) @owner name: (name) @member)
(nullsafe_member_access_expression object: (_) @owner name: (name) @member)
(nullsafe_member_call_expression object: (_) @owner name: (name) @member)
(scoped_call_expression scope: (_) @owner name: (name) @member)
(scoped_property_access_expression scope: (_) @owner name: (variable_name (name) @member))
(class_constant_access_expression . (_) @owner (name) @member .)
(property_element (variable_name (name) @field))
(function_call_expression function: (_) @callee arguments: (arguments (argument name: (_) @keyword)))
(member_call_expression name: (_) @callee arguments: (arguments (argument name: (_) @keyword)))
(argument name: (_) @other)
(namespace_name (name) @other)

(function_definition name: (_) @declare.outer)
(method_declaration name: (_) @declare.outer)
(class_declaration name: (_) @declare.outer)
(interface_declaration name: (_) @declare.outer)
(trait_declaration name: (_) @declare.outer)
(const_element . (name) @declare)
(simple_parameter name: (_) @declare.parameter)
(variadic_parameter name: (_) @declare.parameter)
(property_promotion_parameter name: (_) @declare.parameter)
(assignment_expression left: [(variable_name) (list_literal)] @declare)
(assignment_expression left: (subscript_expression . (variable_name) @declare.assign))
(foreach_statement "as" . [(variable_name) (pair) (by_ref) (list_literal)] @declare)
(catch_clause name: (_) @declare)
(static_variable_declaration name: (_) @declare)
(global_declaration (variable_name (name) @global))
(anonymous_function_use_clause [(variable_name (name) @nonlocal) (by_ref (variable_name (name) @nonlocal))])

(simple_parameter type: (_) @type name: (variable_name (name) @typed))
(assignment_expression left: (variable_name (name) @typed) right: (object_creation_expression (name) @type))

(namespace_use_declaration) @import.statement
(namespace_use_clause (qualified_name (namespace_name) @module (name) @import @import.item) !alias)
(namespace_use_clause (qualified_name (namespace_name) @module (name) @imported) alias: (_) @alias)
[(php_tag) (declare_statement) (namespace_definition !body)] @header

(comment) @comment
