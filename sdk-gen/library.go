package main

// The SDKs whose generators are part of Pulumi's Go library.

import (
	"fmt"
	"runtime/debug"

	gogen "github.com/pulumi/pulumi/pkg/v3/codegen/go"
	"github.com/pulumi/pulumi/pkg/v3/codegen/nodejs"
	"github.com/pulumi/pulumi/pkg/v3/codegen/python"
	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
)

const (
	toolName  = "flotilla's sdk-gen"
	pulumiSDK = "github.com/pulumi/pulumi/sdk/v3"
)

// The schema refers to no other package, so nothing is ever loaded.
var noLoader = schema.NewPluginLoader(nil)

// bind fails on a warning too.
func bind(spec schema.PackageSpec) (*schema.Package, error) {
	pkg, diagnostics, err := schema.BindSpec(spec, noLoader, schema.ValidationOptions{})
	if err == nil && len(diagnostics) > 0 {
		err = fmt.Errorf("the schema does not bind cleanly: %v", diagnostics)
	}
	return pkg, err
}

func nodejsSDK(spec schema.PackageSpec) (files, error) {
	requireAlwaysSet(spec)
	pkg, err := bind(spec)
	if err != nil {
		return nil, err
	}
	return nodejs.GeneratePackage(toolName, pkg, nil, nil, false, noLoader)
}

func pythonSDK(spec schema.PackageSpec) (files, error) {
	requireAlwaysSet(spec)
	pkg, err := bind(spec)
	if err != nil {
		return nil, err
	}
	generated, err := python.GeneratePackage(toolName, pkg, nil, noLoader)
	if err != nil {
		return nil, err
	}
	// pyproject.toml names this file, but the generator does not write it.
	generated["README.md"] = []byte(spec.Description + "\n")
	return generated, nil
}

func goSDK(spec schema.PackageSpec) (files, error) {
	pkg, err := bind(spec)
	if err != nil {
		return nil, err
	}
	generated, err := gogen.GeneratePackage(toolName, pkg, nil)
	if err != nil {
		return nil, err
	}
	const goMod = "module pulumi-flotilla/sdk/go\n\ngo 1.25\n\nrequire %s %s\n"
	generated["go.mod"] = fmt.Appendf(nil, goMod, pulumiSDK, linkedVersion(pulumiSDK))
	return generated, nil
}

func linkedVersion(module string) string {
	info, _ := debug.ReadBuildInfo()
	for _, dependency := range info.Deps {
		if dependency.Path == module {
			return dependency.Version
		}
	}
	panic(module + " is not linked in")
}
