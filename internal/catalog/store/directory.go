package store

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/moby/sys/atomicwriter"
	"go.yaml.in/yaml/v2"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/textfile"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kube"
)

const (
	extension = ".yaml"
	lockWait  = time.Minute
	// ignored are the lock, and the temporary file that a killed write can leave.
	ignored = ".lock\n.tmp-*\n"
)

type directoryStore struct {
	root string
	// turn queues this process's writers, so that only one at a time polls the file lock.
	turn chan struct{}
}

// InDirectory stores each manifest as a YAML file under root.
func InDirectory(root string) Store { return &directoryStore{root: root, turn: make(chan struct{}, 1)} }

func (s *directoryStore) String() string { return "the directory " + s.root }

func (s *directoryStore) Locate(kind Kind, name string) string {
	if kind == markerKind {
		return filepath.Join(s.root, name+extension)
	}
	return filepath.Join(s.root, kind.plural, name+extension)
}

func (s *directoryStore) Get(_ context.Context, kind Kind, name string) ([]byte, error) {
	path := s.Locate(kind, name)
	text, err := textfile.Read(path, maxManifest)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("%s cannot be read: %w", path, err)
	}
	documents, err := textfile.YAMLDocuments(text, maxManifest)
	if err == nil && len(documents) != 1 {
		err = fmt.Errorf("it holds %d YAML documents, not one", len(documents))
	}
	if err != nil {
		return nil, &DamagedError{Location: path, Cause: err}
	}
	return documents[0], nil
}

func (s *directoryStore) List(ctx context.Context, kind Kind) (map[string]Stored[[]byte], error) {
	entries, err := os.ReadDir(filepath.Join(s.root, kind.plural))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the catalog cannot be read: %w", err)
	}
	manifests := make(map[string]Stored[[]byte], len(entries))
	for _, entry := range entries {
		name, isManifest := strings.CutSuffix(entry.Name(), extension)
		if !isManifest || strings.HasPrefix(name, ".") {
			continue
		}
		if manifest, err := s.Get(ctx, kind, name); manifest != nil || err != nil {
			manifests[name] = Stored[[]byte]{manifest, err}
		}
	}
	return manifests, nil
}

func (s *directoryStore) Modify(ctx context.Context, kind Kind, name string, change kube.Change) error {
	path := s.Locate(kind, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return notWritten(path, err)
	}
	unlock, err := s.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()

	current, err := s.Get(ctx, kind, name)
	if err != nil {
		return err
	}
	next, err := change(current)
	if err != nil || bytes.Equal(current, next) {
		return err
	}
	err = s.write(kind, path, next)
	if _, tooLarge := errors.AsType[*SizeError](err); tooLarge {
		return fmt.Errorf("%s was left as it was: %w", path, err)
	} else if err != nil {
		return notWritten(path, err)
	}
	return nil
}

func (s *directoryStore) write(kind Kind, path string, manifest []byte) error {
	if manifest == nil {
		return os.Remove(path)
	}
	text, err := toYAML(manifest)
	if err != nil {
		return err
	}
	if len(text) > maxManifest {
		return &SizeError{Bytes: len(text)}
	}
	gitignore := filepath.Join(s.root, ".gitignore")
	if _, err := os.Stat(gitignore); kind == markerKind && err != nil {
		if err := atomicwriter.WriteFile(gitignore, []byte(ignored), 0o644); err != nil {
			return err
		}
	}
	return atomicwriter.WriteFile(path, text, 0o644)
}

// toYAML sorts keys, and quotes what kubectl's YAML 1.1 would misread. It does not parse the JSON as YAML,
// as Kubernetes' own converter does, which alters or refuses control characters.
func toYAML(manifest []byte) ([]byte, error) {
	var value any
	decoder := json.NewDecoder(bytes.NewReader(manifest))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		return nil, err
	}
	return yaml.Marshal(value)
}

func notWritten(path string, cause error) error {
	return fmt.Errorf(
		"%s was left as it was, because it cannot be written: %w. Check that the disk is writable and has space, then apply again",
		path,
		cause,
	)
}

// lock uses the operating system's lock, which ends with its process, so a killed run leaves none behind.
func (s *directoryStore) lock(ctx context.Context) (unlock func(), err error) {
	bounded, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	file := flock.New(filepath.Join(s.root, ".lock"), flock.SetPermissions(0o666))
	select {
	case s.turn <- struct{}{}:
		if _, err = file.TryLockContext(bounded, 3*time.Millisecond); err == nil {
			return func() { _ = file.Unlock(); <-s.turn }, nil
		}
		<-s.turn
	case <-bounded.Done():
	}
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case bounded.Err() != nil:
		return nil, fmt.Errorf("another process has held %s for %s. Wait for that run to end, or stop it", file.Path(), lockWait)
	}
	return nil, notWritten(s.root, err)
}
