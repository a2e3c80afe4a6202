// Generate writes the typed methods that derive from the table of calls, in Go, TypeScript and Python. go generate runs
// it in internal/calls.
package main

import (
	"log"
	"maps"
	"os"
	"path/filepath"
)

func main() {
	const root = "../.."
	files, err := generate(root)
	if err != nil {
		log.Fatal(err)
	}
	for name, source := range files {
		if err := os.WriteFile(filepath.Join(root, name), source, 0o644); err != nil {
			log.Fatal(err)
		}
	}
}

// generate returns the source of each file, by its path below the module's root.
func generate(root string) (map[string][]byte, error) {
	files, err := goFiles(root)
	if err != nil {
		return nil, err
	}
	s, err := describeSDK()
	if err != nil {
		return nil, err
	}
	maps.Copy(files, typescriptFiles(s))
	maps.Copy(files, pythonFiles(s))
	return files, nil
}
