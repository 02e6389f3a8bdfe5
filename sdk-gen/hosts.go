package main

// The SDKs whose generators live in their language hosts, which the Pulumi CLI runs.

import (
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
)

func dotnetSDK(spec schema.PackageSpec) (files, error) {
	// The generator insists on downloading a logo, so it gets a blank one from loopback.
	logo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_ = png.Encode(w, image.NewAlpha(image.Rect(0, 0, 64, 64)))
	}))
	defer logo.Close()
	spec.LogoURL = logo.URL
	return throughHost("dotnet", spec)
}

func javaSDK(spec schema.PackageSpec) (files, error) {
	generated, err := throughHost("java", spec)
	if err != nil {
		return nil, err
	}
	// The SDK reads its version from here. Gradle would write the file, but Maven does not.
	generated["src/main/resources/com/pulumi/flotilla/version.txt"] = []byte(spec.Version)
	return generated, nil
}

func throughHost(language string, spec schema.PackageSpec) (files, error) {
	scratch, err := os.MkdirTemp("", "sdk-gen")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	text, err := json.Marshal(spec)
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(scratch, "schema.json"), text, 0o644); err != nil {
		return nil, err
	}

	cli := exec.Command("pulumi", "package", "gen-sdk", "./schema.json", "--language", language, "--out", ".")
	cli.Dir = scratch
	cli.Env = append(os.Environ(),
		"PULUMI_HOME="+filepath.Join(scratch, "home"),
		"PULUMI_BACKEND_URL=file://"+filepath.ToSlash(scratch),
		"PULUMI_SKIP_UPDATE_CHECK=true",
		"PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION=true",
		"PULUMI_DISABLE_REGISTRY_RESOLVE=true",
	)
	if output, err := cli.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("pulumi package gen-sdk: %w\n%s", err, output)
	}
	return readFolder(os.DirFS(filepath.Join(scratch, language)))
}

func readFolder(folder fs.FS) (files, error) {
	found := files{}
	return found, fs.WalkDir(folder, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			found[path], err = fs.ReadFile(folder, path)
		}
		return err
	})
}
