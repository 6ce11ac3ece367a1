package live

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	"google.golang.org/protobuf/encoding/protowire"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/inventory"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kube"
)

const unfinished = "status.phase!=Succeeded,status.phase!=Failed"

var podsQuery = kube.ListQuery{
	// For each page the API server walks all that is left of the list, so pods, which are many, take larger ones.
	PageSize: 5000,
	// Protobuf saves the API server a fifth of what listing pods costs it.
	Accept: runtime.ContentTypeProtobuf + ", " + runtime.ContentTypeJSON,
}

// protobufPrefix starts every reply in Kubernetes' protobuf. A runtime.Unknown follows, which wraps the list.
const protobufPrefix = "k8s\x00"

// The numbers of the fields that lead to a list's items.
const (
	unknownTypeField, unknownRawField = 1, 2
	listMetaField, listItemField      = 1, 2
)

var errBadProtobuf = errors.New("it is not valid protobuf; check any proxy in front of the API server")

// podPage reads either of the encodings that pods are asked for in. It takes one pod at a time, as it arrives:
// client-go would wait for the whole page, and then hold it three times over.
func podPage(into *inventory.PodList, reply io.Reader) (next string, err error) {
	buffered := bufio.NewReader(reply)
	if start, _ := buffered.Peek(len(protobufPrefix)); string(start) != protobufPrefix {
		return jsonPage(into, buffered)
	}
	_, _ = buffered.Discard(len(protobufPrefix))

	var wrapped runtime.TypeMeta
	var meta metav1.ListMeta
	var scratch bytes.Buffer
	readList := func(f field) error {
		switch f.number {
		case listMetaField:
			return f.decode(&scratch, &meta)
		case listItemField:
			var item corev1.Pod
			if err := f.decode(&scratch, &item); err != nil {
				return err
			}
			return into.AddTyped(&item)
		}
		return nil
	}
	isList := false
	err = eachField(buffered, func(f field) error {
		switch {
		case f.number == unknownTypeField:
			return f.decode(&scratch, &wrapped)
		case f.number == unknownRawField && wrapped.Kind == "PodList":
			isList = true
			return eachField(bufio.NewReader(f), readList)
		}
		return nil
	})
	if err == nil && !isList {
		err = kube.ErrNotAList
	}
	return meta.Continue, err
}

// field reads one field of a message.
type field struct {
	number protowire.Number
	*io.LimitedReader
}

// eachField takes a message that holds only text and other messages, as the envelope and a list do.
func eachField(message *bufio.Reader, visit func(field) error) error {
	for {
		tag, err := binary.ReadUvarint(message)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		number, wireType := protowire.DecodeTag(tag)
		size, err := binary.ReadUvarint(message)
		switch {
		case errors.Is(err, io.EOF):
			return io.ErrUnexpectedEOF
		case err != nil:
			return err
		case wireType != protowire.BytesType:
			return errBadProtobuf
		}
		f := field{number, &io.LimitedReader{R: message, N: int64(min(size, kube.MaxPageSize+1))}}
		if err := visit(f); err != nil {
			return err
		}
		if err := f.copyRest(io.Discard); err != nil {
			return err
		}
	}
}

func (f field) copyRest(to io.Writer) error {
	_, err := io.Copy(to, f.LimitedReader)
	if err == nil && f.N > 0 {
		return io.ErrUnexpectedEOF
	}
	return err
}

func (f field) decode(scratch *bytes.Buffer, into interface{ Unmarshal([]byte) error }) error {
	scratch.Reset()
	if err := f.copyRest(scratch); err != nil {
		return err
	}
	if into.Unmarshal(scratch.Bytes()) != nil {
		return errBadProtobuf
	}
	return nil
}
