package llm

import (
	"strings"

	"github.com/tidwall/gjson"
)

// ParseReply reads the raw body of a chat completion. It reports false if the body holds no reply.
func ParseReply(body []byte) (reply Reply, ok bool) {
	var choice, message, content, call gjson.Result
	// Each level is walked once, since a look-up by name would pass over the long text again.
	for name, value := range gjson.ParseBytes(body).ForEach {
		switch name.Str {
		case "model":
			reply.Model = value.Str
		case "choices":
			choice = value.Get("0")
		case "usage":
			reply.Usage = readUsage(value)
		}
	}
	for name, value := range choice.ForEach {
		switch name.Str {
		case "finish_reason":
			reply.FinishReason = value.Str
		case "message":
			message = value
		}
	}
	reasoned := false
	for name, value := range message.ForEach {
		switch name.Str {
		case "content":
			content = value
		case "refusal":
			reply.Refusal = value.Str
		case "tool_calls":
			call = value.Get("0.function.arguments")
		case "reasoning", "reasoning_content":
			reasoned = reasoned || value.Str != ""
		}
	}
	if call.Exists() {
		reply.Text = call.String() // any content beside it is a preamble
		return reply, true
	}
	reply.Text = contentText(content)
	switch reply.FinishReason {
	case "length", "content_filter", "refusal":
		return reply, true
	case "error", "abort":
		return reply, false
	}
	return reply, content.Type != gjson.Null || reply.Refusal != "" || reasoned
}

// contentText joins the text parts of content that came as a list, leaving out the model's thinking.
func contentText(content gjson.Result) string {
	if !content.IsArray() {
		return content.String()
	}
	var text strings.Builder
	for _, part := range content.ForEach {
		if part.Get("type").Str == "text" {
			text.WriteString(part.Get("text").Str)
		}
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
