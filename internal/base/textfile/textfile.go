// Package textfile opens the text files that users save, within a size limit.
package textfile

import (
	"fmt"
	"io"
	"os"

	"github.com/mitchellh/go-homedir"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// TooLargeError reports input past a stated limit.
type TooLargeError struct{ Limit int64 }

func (e *TooLargeError) Error() string {
	return fmt.Sprintf("it is larger than the limit of %d MiB", e.Limit>>20)
}

// Limit fails with a TooLargeError once r has given more than limit bytes.
func Limit(r io.Reader, limit int64) io.Reader { return &limited{reader: r, limit: limit} }

type limited struct {
	reader      io.Reader
	limit, read int64
}

func (l *limited) Read(p []byte) (int, error) {
	n, err := l.reader.Read(p)
	l.read += int64(n)
	if l.read > l.limit {
		return 0, &TooLargeError{Limit: l.limit}
	}
	return n, err
}

// WithBytes calls use with the content of the file at path, where ~ is the home directory.
func WithBytes(path string, limit int64, use func(io.Reader) error) error {
	path, err := homedir.Expand(path)
	if err != nil {
		return err
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	if info, err := file.Stat(); err == nil && info.Size() > limit {
		return &TooLargeError{Limit: limit}
	}
	return use(Limit(file, limit))
}

// Decode follows a byte order mark, as PowerShell and Excel write one.
func Decode(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// Read returns the whole text of the file at path.
func Read(path string, limit int64) (text []byte, err error) {
	err = WithBytes(path, limit, func(r io.Reader) error {
		text, err = io.ReadAll(Decode(r))
		return err
	})
	return text, err
}
