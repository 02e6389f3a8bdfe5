package main

import (
	"slices"

	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
)

// requireAlwaysSet makes the outputs that are always there required, so that they can be passed on
// without a check. The schema itself leaves them optional, because their types in Go and Java are released.
func requireAlwaysSet(spec schema.PackageSpec) {
	for token, resource := range spec.Resources {
		require(&resource.ObjectTypeSpec)
		spec.Resources[token] = resource
	}
	for _, function := range spec.Functions {
		if function.ReturnType != nil && function.ReturnType.ObjectTypeSpec != nil {
			require(function.ReturnType.ObjectTypeSpec)
		}
	}
}

func require(object *schema.ObjectTypeSpec) {
	for _, name := range sortedKeys(object.Properties) {
		if object.Properties[name].Language["alwaysSet"] != nil && !slices.Contains(object.Required, name) {
			object.Required = append(object.Required, name)
		}
	}
}
