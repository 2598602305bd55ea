package journal

import (
	"time"

	"github.com/draftgate/draftgate/domain/generation"
	"github.com/draftgate/draftgate/domain/ledger"
)

// Entomb appends tombstones to a chain until none of the records that pick dooms has
// content, and returns the chain, mended.
func (j *Journal) Entomb(head ledger.Header, by generation.By, pick func([]ledger.Entry) (doomed func(seq uint64) bool, err error)) (chain []ledger.Entry, err error) {
	load := func() error {
		entries, err := j.Load(j.life, head)
		chain = ledger.Mend(entries)
		return err
	}
	if err := load(); err != nil {
		return nil, err
	}
	err = j.Persist(load, func() error {
		for {
			doomed, err := pick(chain)
			if err != nil {
				return Final(err)
			}
			rec, err := generation.Entomb(chain, doomed, time.Now(), by)
			if rec == nil {
				return Final(err)
			}
			if _, err := j.Store(rec, rec.Header, chain[len(chain)-1].Seq); err != nil {
				return err
			}
			if err := load(); err != nil {
				return err
			}
		}
	})
	return chain, err
}
