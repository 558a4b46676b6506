(method name: (_) @function) @scope.closed
(singleton_method name: (_) @function) @scope.closed
[(block) (do_block) (lambda)] @scope
(class name: (_) @class superclass: (_)? @bases) @scope.class
(module name: (_) @class) @scope.class

[(identifier) (constant)] @name
(call receiver: (_) @owner method: (_) @member)
(scope_resolution scope: (_) @owner name: (_) @member)
(instance_variable) @member @owner
(assignment left: (instance_variable) @field)
(pair key: (hash_key_symbol) @shorthand !value)
(call method: (_) @callee arguments: (argument_list (pair key: (hash_key_symbol) @keyword value: (_))))
(hash_key_symbol) @other

(method name: (_) @declare.outer)
(singleton_method name: (_) @declare.outer)
(class name: (constant) @declare.outer)
(module name: (constant) @declare.outer)
[(method_parameters) (block_parameters) (lambda_parameters)] @declare.parameter
(assignment left: [(identifier) (left_assignment_list)] @declare.assign @private)
(assignment left: (constant) @declare)
(operator_assignment left: (identifier) @declare.assign @private)
(for pattern: (_) @declare.assign)
(exception_variable) @declare.assign

[(call) (element_reference)] @value
(optional_parameter value: (_) @value)
(keyword_parameter value: (_) @value)

(assignment left: (identifier) @typed right: (call receiver: (_) @type method: (_) @_name) (#eq? @_name "new"))
(assignment left: (identifier) @typed right: [(string) (array) (hash) (integer)] @literal)

(comment) @comment
