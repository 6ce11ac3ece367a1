package manifest

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/textfile"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/wording"
)

// Files is the manifests of some files and folders.
type Files struct {
	Objects []*Object
	// Skipped has the subfolders that were not read.
	Skipped []string

	isRecursive bool
	size        int64
}

// ReadFiles takes from a folder what kubectl does. The name - is standard input.
func ReadFiles(names []string, isRecursive bool, stdin io.Reader) (*Files, error) {
	files := &Files{isRecursive: isRecursive}
	for _, name := range names {
		var err error
		if name == "-" {
			err = files.read("stdin", stdin)
		} else {
			err = files.readPath(name)
		}
		if err != nil {
			return nil, err
		}
	}
	if len(names) > 0 && files.Objects == nil {
		return nil, errors.New(wording.Sentences("there is no Kubernetes object in "+wording.Few(names)+".", files.DescribeSkipped()))
	}
	return files, nil
}

// DescribeSkipped is empty where no subfolder was.
func (f *Files) DescribeSkipped() string {
	if f.Skipped == nil {
		return ""
	}
	return fmt.Sprintf("As with kubectl, no subfolder was read: %s. Add -R to read them.", wording.Listed(f.Skipped))
}

func (f *Files) readPath(path string) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return f.readFolder(path)
	}
	if by, isSource := rendererOf(info.Name()); isSource {
		return NotRendered(filepath.Dir(path), by)
	}
	err = textfile.WithBytes(path, MaxBytes, func(r io.Reader) error { return f.read(path, r) })
	if _, isTooLarge := err.(*textfile.TooLargeError); isTooLarge { //nolint:errorlint // One that is wrapped names its file already.
		return fmt.Errorf("%s: %w", path, err)
	}
	return err
}

func (f *Files) readFolder(folder string) error {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if by, isSource := rendererOf(entry.Name()); isSource {
			return NotRendered(folder, by)
		}
	}
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		isManifest := slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path)))
		switch {
		case entry.IsDir() && !f.isRecursive:
			f.Skipped = append(f.Skipped, path)
		case entry.IsDir() || isManifest:
			if err := f.readPath(path); err != nil {
				return err
			}
		}
	}
	return nil
}

func rendererOf(fileName string) (by Renderer, isSource bool) {
	switch fileName {
	case "kustomization.yaml", "kustomization.yml", "Kustomization":
		return Kustomization, true
	case "Chart.yaml":
		return Chart, true
	}
	return by, false
}

func (f *Files) read(name string, r io.Reader) error {
	counted := &io.LimitedReader{R: r, N: math.MaxInt64}
	objects, err := Read(name, counted)
	f.Objects = append(f.Objects, objects...)
	f.size += math.MaxInt64 - counted.N
	if err == nil && f.size > MaxBytes {
		return fmt.Errorf("with %s, the manifests together are past the limit of %d MiB", name, MaxBytes>>20)
	}
	return err
}
