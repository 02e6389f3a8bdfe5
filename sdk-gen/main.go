// Command sdk-gen turns schema.json into an SDK or the reference pages.
//
//	sdk-gen nodejs|python|go|dotnet|java|reference SCHEMA OUT
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
)

// files maps a path below the output folder to its content.
type files = map[string][]byte

var generators = map[string]func(schema.PackageSpec) (files, error){
	"nodejs":    nodejsSDK,
	"python":    pythonSDK,
	"go":        goSDK,
	"dotnet":    dotnetSDK,
	"java":      javaSDK,
	"reference": referencePages,
}

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "sdk-gen:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) != 3 || generators[args[0]] == nil {
		return errors.New("usage: sdk-gen nodejs|python|go|dotnet|java|reference SCHEMA OUT")
	}
	text, err := os.ReadFile(args[1])
	if err != nil {
		return err
	}
	var spec schema.PackageSpec
	if err := json.Unmarshal(text, &spec); err != nil {
		return fmt.Errorf("reading %s: %w", args[1], err)
	}
	// Where the plugin is published is a fact of a release, so it is not in schema.json.
	spec.PluginDownloadURL = os.Getenv("FLOTILLA_DOWNLOAD_URL")
	generated, err := generators[args[0]](spec)
	if err != nil {
		return err
	}
	return replaceFolder(args[2], generated)
}

// looksGenerated tells earlier output from a mistyped path, which may well have a README.md too.
func looksGenerated(folder string, generated files) bool {
	present := 0
	for name := range generated {
		if _, err := os.Stat(filepath.Join(folder, name)); err == nil {
			present++
		}
	}
	return present > len(generated)/2
}

func replaceFolder(folder string, generated files) error {
	entries, err := os.ReadDir(folder)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	if len(entries) > 0 && !looksGenerated(folder, generated) {
		return fmt.Errorf("%s does not look generated: empty it, or name another folder", folder)
	}
	if err := os.RemoveAll(folder); err != nil {
		return err
	}
	for name, content := range generated {
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, content, 0o644); err != nil {
			return err
		}
	}
	return nil
}
