package llm

import (
	"bytes"
	"os"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/icdlab/icdlab/internal/sharedtest"
)

func TestParseReply(t *testing.T) {
	for choice, want := range map[string]Reply{
		`{"message":{"content":"a","reasoning":"b","reasoning_content":"c"}}`:                                 {Text: "a"},
		`{"message":{"content":null,"reasoning":"b"},"finish_reason":"stop"}`:                                 {FinishReason: "stop"},
		`{"message":{"content":null},"finish_reason":"length"}`:                                               {FinishReason: "length"},
		`{"finish_reason":"content_filter"}`:                                                                  {FinishReason: "content_filter"},
		`{"message":{"content":null,"refusal":"no"}}`:                                                         {Refusal: "no"},
		`{"message":{"content":"a","tool_calls":[]}}`:                                                         {Text: "a"},
		`{"message":{"content":"","tool_calls":[{"function":{"arguments":{"a":1}}}]}}`:                        {Text: `{"a":1}`},
		`{"message":{"content":[{"type":"thinking","text":"b"},{"type":"text","text":"a"}]},"logprobs":null}`: {Text: "a"},
	} {
		// The total holds 7 tokens of reasoning that completion_tokens leaves out.
		reply, ok := ParseReply([]byte(`{"choices":[` + choice + `],"usage":{"prompt_tokens":1,"completion_tokens":2,"total_tokens":10}}`))
		want.Usage = Usage{1, 9}
		equal(t, choice, reply, want)
		equal(t, "ok", ok, true)
	}
}

func TestRecordedToolCalls(t *testing.T) {
	file, err := os.ReadFile(sharedtest.Path(t, "corpora", "llm-replies", "api-envelopes.jsonl"))
	check(t, err)
	count := 0
	for line := range bytes.Lines(file) {
		count++
		reply, ok := ParseReply([]byte(gjson.GetBytes(line, "body").Str))
		if !ok || !gjson.Get(reply.Text, "choice").Exists() || reply.Model == "" || reply.Usage.CompletionTokens == 0 {
			t.Errorf("%s: %+v", gjson.GetBytes(line, "id"), reply)
		}
	}
	equal(t, "envelopes", count, 216)
}

func FuzzParseReply(f *testing.F) {
	f.Add([]byte(okBody))
	f.Fuzz(func(t *testing.T, body []byte) {
		if reply, _ := ParseReply(body); reply.Usage.PromptTokens < 0 || reply.Usage.CompletionTokens < 0 {
			t.Errorf("usage = %v", reply.Usage)
		}
	})
}
