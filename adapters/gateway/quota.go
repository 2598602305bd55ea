package gateway

import (
	"fmt"
	"net/http"
	"time"

	"github.com/tidwall/gjson"

	"github.com/draftgate/draftgate/adapters/gateway/reply"
	"github.com/draftgate/draftgate/domain/generation"
)

const (
	bytesPerToken = 4
	// usualOutput is reserved, as far as it is left, for a request that sets no limit.
	usualOutput = 1024
	// maxTokens keeps sums of what others report from overflowing.
	maxTokens = 1 << 40
)

// reservation is tokens set aside. For a key without a quota it is the zero value.
type reservation struct {
	generation.Charge
	account *account
	at      time.Time
}

// inputTokens estimates the size of the request.
func (c *call) inputTokens() int64 {
	size := 0
	for _, in := range c.inputs {
		size += len(in.Text)
	}
	for _, schema := range c.fields.Tools {
		size += len(schema)
	}
	return int64(size/bytesPerToken + 1)
}

// reserve takes the input and need tokens from the key's quota, and up to extra more.
func (c *call) reserve(need, extra int64) (reservation, error) {
	if c.caller.Quota.Tokens == 0 || c.screening.Fault != nil {
		return reservation{}, nil
	}
	need = c.inputTokens() + min(need, maxTokens)
	a, err := c.account(c.r.Context(), c.caller.Key)
	if err != nil {
		return reservation{}, err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	now := time.Now()
	taken, wait := a.meter.Reserve(now, need, extra)
	if wait > 0 {
		q := c.caller.Quota
		return reservation{}, &reply.Problem{
			Status: http.StatusTooManyRequests, Code: "quota_exceeded", Wait: wait,
			Retry:   wait <= time.Minute && need <= q.Tokens, // SDKs wait no longer
			Message: fmt.Sprintf("this request reserves %d tokens, more than is left of the %d that the key %s has per %v", need, q.Tokens, c.caller.Name, q.Per),
		}
	}
	return reservation{generation.Charge{Key: payer(c.caller.Key), Tokens: taken}, a, now}, nil
}

// settle replaces the reservation with what was spent.
func (r reservation) settle(tokens int64) {
	if r.account != nil {
		r.account.mu.Lock()
		defer r.account.mu.Unlock()
		r.account.meter.Add(r.at, tokens-r.Tokens)
	}
}

// reported reads any provider's usage object.
func reported(usage string) int64 {
	sum := func(keys ...string) (tokens int64) {
		for _, count := range gjson.GetMany(usage, keys...) {
			tokens += min(max(count.Int(), 0), maxTokens)
		}
		return tokens
	}
	return max(sum("total_tokens", "totalTokenCount"), sum(
		"prompt_tokens", "completion_tokens",
		"input_tokens", "output_tokens", "cache_creation_input_tokens", "cache_read_input_tokens",
		"promptTokenCount", "candidatesTokenCount", "thoughtsTokenCount",
	))
}

// cost is what an answer of size bytes has spent. Where the provider has not said,
// or said so only at the start, it is estimated, so that hanging up saves nothing.
func cost(input int64, p generation.Provider, size int) int64 {
	tokens, output := reported(string(p.Usage)), int64(size/bytesPerToken)
	if tokens > 0 && p.FinishReason != "" {
		return tokens
	}
	return max(tokens, input+output)
}
