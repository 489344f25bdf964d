package llm

import (
	"strings"

	"github.com/tidwall/gjson"
)

// ParseReply reads the raw body of a chat completion. It reports false if the body holds no reply.
func ParseReply(body []byte) (reply Reply, ok bool) {
	var choice gjson.Result
	gjson.ParseBytes(body).ForEach(func(name, value gjson.Result) bool {
		switch name.Str {
		case "model":
			reply.Model = value.Str
		case "choices":
			choice = value.Get("0")
		case "usage":
			reply.Usage = readUsage(value)
		}
		return true
	})
	reply.FinishReason = choice.Get("finish_reason").Str
	message := choice.Get("message")
	content := message.Get("content")
	reply.Text = contentText(content)
	reply.Refusal = message.Get("refusal").Str
	if call := message.Get("tool_calls.0.function.arguments"); call.Exists() {
		reply.Text = call.String() // any content beside it is a preamble
		return reply, true
	}
	switch reply.FinishReason {
	case "length", "content_filter", "refusal":
		return reply, true
	case "error", "abort":
		return reply, false
	}
	return reply, content.Type != gjson.Null || reply.Refusal != "" ||
		message.Get("reasoning").Str != "" || message.Get("reasoning_content").Str != ""
}

// contentText joins the text parts of content that came as a list, leaving out the model's thinking.
func contentText(content gjson.Result) string {
	if !content.IsArray() {
		return content.String()
	}
	var text strings.Builder
	for _, part := range content.Get(`#(type=="text")#.text`).Array() {
		text.WriteString(part.Str)
	}
	return text.String()
}

func readUsage(usage gjson.Result) Usage {
	count := func(name string) int { return int(min(max(usage.Get(name).Int(), 0), 1<<30)) }
	prompt, completion := count("prompt_tokens"), count("completion_tokens")
	if prompt > 0 {
		// Some servers count reasoning, which is billed as output, only in the total.
		completion = max(completion, count("total_tokens")-prompt)
	}
	return Usage{prompt, completion}
}
