package httpio

import (
	"errors"
	"io"
	"net/http"

	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/engine/admission"
)

// ReadBody reads a whole body, which is bounded by the limit of this name and, together
// with all others, by limits.bodies. One whose size is declared is refused unread.
func ReadBody(w http.ResponseWriter, body io.ReadCloser, declared int64, share *admission.Share, limit int, name string) ([]byte, error) {
	tooLarge := func() error {
		return domain.Errorf(domain.CodeLimit, "the body is larger than %d bytes (limits.%s)", limit, name)
	}
	if declared > int64(limit) {
		return nil, tooLarge()
	} else if err := share.Hold(declared); err != nil {
		return nil, err
	}
	var size int64
	body = http.MaxBytesReader(w, body, int64(limit))
	data, err := io.ReadAll(ReaderFunc(func(p []byte) (int, error) {
		n, err := body.Read(p)
		// In steps, since each costs a little.
		if size += int64(n); size > declared {
			if full := share.Hold(size &^ (64<<10 - 1)); full != nil {
				return 0, full
			}
		}
		return n, err
	}))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return nil, tooLarge()
	} else if err != nil && !domain.Is(err, domain.CodeOverloaded) {
		return nil, domain.Errorf(domain.CodeInvalid, "the body did not arrive whole")
	}
	return data, err
}

// ReaderFunc is a reader that does something at each read of a body.
type ReaderFunc func([]byte) (int, error)

func (f ReaderFunc) Read(p []byte) (int, error) { return f(p) }
