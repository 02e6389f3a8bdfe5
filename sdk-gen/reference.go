package main

// The reference: a page for each resource, and for each module one of functions and one of types.

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
)

const notice = "<!-- Generated from schema.json by `make schema`. -->\n"

// Markers for Pulumi's own documentation site, and the heading of the only example.
var exampleMarkup = regexp.MustCompile(`(?m)^(\{\{% /?examples? %\}\}|### Basic\n)\n`)

type reference struct {
	spec  schema.PackageSpec
	pages map[string]*bytes.Buffer
}

func referencePages(spec schema.PackageSpec) (files, error) {
	r := reference{spec, map[string]*bytes.Buffer{}}
	r.index()
	for _, token := range sortedKeys(spec.Resources) {
		r.resource(token, spec.Resources[token])
	}
	for _, token := range sortedKeys(spec.Functions) {
		r.function(token, spec.Functions[token])
	}
	for _, token := range sortedKeys(spec.Types) {
		r.namedType(token, spec.Types[token])
	}
	settings := r.page("index/settings.md", "Provider settings")
	fmt.Fprintf(settings, "\n%s\n", spec.Provider.Description)
	properties(settings, spec.Provider.InputProperties, nil)

	generated := files{}
	for path, page := range r.pages {
		generated[path] = page.Bytes()
	}
	return generated, nil
}

func (r reference) page(path, title string) *bytes.Buffer {
	if r.pages[path] == nil {
		r.pages[path] = bytes.NewBufferString(notice + "# " + title + "\n")
	}
	return r.pages[path]
}

func (r reference) index() {
	page := r.page("README.md", "Reference")
	fmt.Fprint(page, "\n[Provider settings](index/settings.md)\n")
	current := ""
	for _, token := range sortedKeys(r.spec.Resources) {
		module, name := split(token)
		if module != current {
			current = module
			fmt.Fprintf(page, "\n## %s\n\n[Functions](%[1]s/functions.md)\n\n| Resource | What it is |\n|---|---|\n", module)
		}
		summary, _, _ := strings.Cut(r.spec.Resources[token].Description, "\n")
		fmt.Fprintf(page, "| [%s](%s/%[1]s.md) | %[3]s |\n", name, module, cell(summary))
	}
}

func (r reference) resource(token string, resource schema.ResourceSpec) {
	module, name := split(token)
	page := r.page(module+"/"+name+".md", token)
	fmt.Fprintf(page, "\n%s\n", exampleMarkup.ReplaceAllString(resource.Description, ""))

	fmt.Fprint(page, "\n## Inputs\n")
	if replacing := r.replacing("", resource.InputProperties); len(replacing) > 0 {
		fmt.Fprintf(page, "\nA change of `%s` replaces the resource.\n", strings.Join(replacing, "`, `"))
	}
	properties(page, resource.InputProperties, resource.RequiredInputs)

	outputs := maps.Clone(resource.Properties)
	for input := range resource.InputProperties {
		delete(outputs, input)
	}
	fmt.Fprint(page, "\n## Outputs\n\nEvery input is also an output.\n")
	properties(page, outputs, nil)
}

// replacing lists the paths, at any depth, whose change replaces the resource.
func (r reference) replacing(prefix string, fields map[string]schema.PropertySpec) []string {
	var paths []string
	for _, name := range sortedKeys(fields) {
		field := fields[name]
		if field.WillReplaceOnChanges {
			paths = append(paths, prefix+name)
			continue
		}
		path, inner := prefix+name+".", field.TypeSpec
		if inner.Items != nil {
			path, inner = prefix+name+"[*].", *inner.Items
		}
		paths = append(paths, r.replacing(path, r.spec.Types[typeToken(inner)].Properties)...)
	}
	return paths
}

func (r reference) function(token string, function schema.FunctionSpec) {
	module, name := split(token)
	page := r.page(module+"/functions.md", "Functions of "+module)
	if !strings.Contains(page.String(), "\n## ") {
		fmt.Fprint(page, r.deprecatedArguments(module))
	}
	fmt.Fprintf(page, "\n## %s\n\n%s\n", name, function.Description)
	if function.Inputs != nil {
		current := maps.Clone(function.Inputs.Properties)
		maps.DeleteFunc(current, func(_ string, field schema.PropertySpec) bool {
			return field.DeprecationMessage != ""
		})
		properties(page, current, function.Inputs.Required)
	}
	resource := strings.TrimPrefix(name, "get")
	if _, isLookup := r.spec.Resources[r.spec.Name+":"+module+":"+resource]; isLookup {
		fmt.Fprintf(page, "\nReturns `id` and the readable outputs of [%s](%[1]s.md).\n", resource)
	} else if function.ReturnType != nil && function.ReturnType.ObjectTypeSpec != nil {
		fmt.Fprint(page, "\nReturns:\n")
		properties(page, function.ReturnType.ObjectTypeSpec.Properties, nil)
	}
}

// deprecatedArguments names, once for a module, the arguments that its functions accept and ignore.
func (r reference) deprecatedArguments(module string) string {
	names := map[string]bool{}
	for token, function := range r.spec.Functions {
		if own, _ := split(token); own == module && function.Inputs != nil {
			for name, field := range function.Inputs.Properties {
				if field.DeprecationMessage != "" {
					names["`"+name+"`"] = true
				}
			}
		}
	}
	if len(names) == 0 {
		return ""
	}
	return "\nFor programs that were written for pulumi-qovery, some look-ups also accept these deprecated arguments, which have no effect: " +
		strings.Join(sortedKeys(names), ", ") + ".\n"
}

func (r reference) namedType(token string, named schema.ComplexTypeSpec) {
	module, name := split(token)
	page := r.page(module+"/types.md", "Types of "+module)
	fmt.Fprintf(page, "\n## %s\n\n%s\n", name, named.Description)
	properties(page, named.Properties, named.Required)
	if len(named.Enum) > 0 {
		fmt.Fprintln(page)
	}
	for _, value := range named.Enum {
		fmt.Fprintln(page, strings.TrimSuffix(fmt.Sprintf("- `%v`: %s", value.Value, value.Description), ": "))
	}
}

func properties(page *bytes.Buffer, fields map[string]schema.PropertySpec, required []string) {
	if len(fields) > 0 {
		fmt.Fprint(page, "\n| Property | Type | Description |\n|---|---|---|\n")
	}
	for _, name := range sortedKeys(fields) {
		field := fields[name]
		kind, text := typeName(field.TypeSpec), field.Description
		if slices.Contains(required, name) {
			kind += ", required"
		}
		if field.Secret {
			kind += ", secret"
		}
		if field.DeprecationMessage != "" {
			text += " **Deprecated.** " + field.DeprecationMessage
		}
		fmt.Fprintf(page, "| `%s` | %s | %s |\n", name, kind, cell(text))
	}
}

func typeName(t schema.TypeSpec) string {
	switch {
	case t.Ref == "pulumi.json#/Any":
		return "any"
	case t.Ref != "":
		module, name := split(typeToken(t))
		return fmt.Sprintf("[%s](../%s/types.md#%s)", name, module, strings.ToLower(name))
	case len(t.OneOf) > 0:
		var names []string
		for _, alternative := range t.OneOf {
			names = append(names, typeName(alternative))
		}
		return strings.Join(names, " or ")
	case t.Items != nil:
		return "list of " + typeName(*t.Items)
	case t.AdditionalProperties != nil:
		return "map of " + typeName(*t.AdditionalProperties)
	}
	return t.Type
}

func typeToken(t schema.TypeSpec) string {
	return strings.TrimPrefix(t.Ref, "#/types/")
}

func split(token string) (module, name string) {
	parts := strings.SplitN(token, ":", 3)
	return parts[1], parts[2]
}

func cell(text string) string {
	return strings.NewReplacer("\n\n", " ", "\n", " ", "|", `\|`).Replace(text)
}

func sortedKeys[V any](entries map[string]V) []string {
	return slices.Sorted(maps.Keys(entries))
}
