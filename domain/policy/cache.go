package policy

import (
	"crypto/sha256"
	"math"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// requestSchemas remembers compiled schemas, since a client sends the same
// tools with every call. A part takes about 1 KiB.
var requestSchemas = newSchemaCache(2 * maxRequestParts)

type schemaKey struct {
	digest   [sha256.Size]byte
	maxDepth int
}

// schemaCache is bounded by the parts of its schemas, not by their number.
type schemaCache struct {
	mu     sync.Mutex
	recent *simplelru.LRU[schemaKey, *schema]
	room   int
	// compiling bounds the memory of the compilers at work.
	compiling chan struct{}
}

func newSchemaCache(parts int) *schemaCache {
	c := &schemaCache{room: parts, compiling: make(chan struct{}, 4)}
	// The only error is for a size below one.
	c.recent, _ = simplelru.NewLRU(math.MaxInt, func(_ schemaKey, s *schema) { c.room += s.parts })
	return c
}

func absent(raw jsontext.Value) bool { return len(raw) == 0 || string(raw) == "null" }

func (c *schemaCache) lookUp(key schemaKey) (*schema, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.recent.Get(key)
}

// get returns raw compiled, or nil if it is absent.
func (c *schemaCache) get(raw jsontext.Value, maxDepth int) (*schema, error) {
	if absent(raw) {
		return nil, nil
	}
	key := schemaKey{sha256.Sum256(raw), maxDepth}
	if s, ok := c.lookUp(key); ok {
		return s, nil
	}
	c.compiling <- struct{}{}
	defer func() { <-c.compiling }()
	if s, ok := c.lookUp(key); ok {
		return s, nil
	}
	s, err := compileRequested(raw, maxDepth)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.recent.Remove(key) // another caller may have compiled it meanwhile
	c.recent.Add(key, s)
	for c.room -= s.parts; c.room < 0; {
		c.recent.RemoveOldest()
	}
	return s, nil
}
