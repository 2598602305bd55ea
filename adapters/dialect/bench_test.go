package dialect_test

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/draftgate/draftgate/adapters/dialect"
	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/domain/event"
)

func benchmark(b *testing.B, name dialect.Name, open func() io.Reader) {
	b.ReportAllocs()
	for b.Loop() {
		if end, err := dialect.Read(name, open(), domain.DefaultLimits(), discard); end.Status != event.Completed {
			b.Fatal(end, err)
		}
	}
}

// BenchmarkRead reads answers of a thousand deltas, shaped as providers send them.
func BenchmarkRead(b *testing.B) {
	const deltas = 1000
	for _, c := range []struct {
		name              dialect.Name
		head, chunk, tail string
	}{
		{dialect.OpenAIChat, "",
			events(`{'id':'chatcmpl-0123456789abcdefghijklmnopqrs','object':'chat.completion.chunk','created':1700000000,'model':'model-2025-01-01','service_tier':'default',` +
				`'system_fingerprint':'fp_0123456789','choices':[{'index':0,'delta':{'content':' word'},'logprobs':null,'finish_reason':null}],'usage':null}`),
			events(stop, done)},
		{dialect.OpenAIResponses, "",
			"event: response.output_text.delta\n" + events(`{'type':'response.output_text.delta','sequence_number':#,'item_id':'msg_0123456789abcdef0123456789abcdef',`+
				`'output_index':0,'content_index':0,'delta':' word','logprobs':[],'obfuscation':'abcdefghijk'}`),
			events(completed(message(strings.Repeat(" word", deltas))))},
		{dialect.Anthropic, events(messageStart, blockStart(0, `'type':'text','text':''`)),
			"event: content_block_delta\n" + events(`{'type':'content_block_delta','index':0,'delta':{'type':'text_delta','text':' word'}    }`),
			events(blockStop(0)) + endTurn},
		{dialect.Gemini, "",
			events(`{'candidates': [{'content': {'parts': [{'text': ' word'}],'role': 'model'},'index': 0}],` +
				`'usageMetadata': {'promptTokenCount': 10,'candidatesTokenCount': #,'totalTokenCount': #},'modelVersion': 'model-2.5','responseId': '0123456789abcdefghijkl'}`),
			events(geminiStop)},
	} {
		var chunks strings.Builder
		for i := range deltas {
			chunks.WriteString(strings.ReplaceAll(c.chunk, "#", fmt.Sprint(i)))
		}
		text := quotes(c.head + chunks.String() + c.tail)
		b.Run(string(c.name), func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			benchmark(b, c.name, func() io.Reader { return strings.NewReader(text) })
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*deltas), "ns/delta")
		})
	}
}

// BenchmarkLongLine reads one event byte by byte. Its rate must not fall with size.
func BenchmarkLongLine(b *testing.B) {
	for _, mib := range []int{1, 30} {
		text := quotes(events(says(strings.Repeat("x", mib<<20)), stop))
		b.Run(fmt.Sprintf("%dMiB", mib), func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			benchmark(b, dialect.OpenAIChat, func() io.Reader { return iotest.OneByteReader(strings.NewReader(text)) })
		})
	}
}
