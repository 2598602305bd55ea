package reply

import (
	"strings"

	"github.com/draftgate/draftgate/adapters/gateway/tree"
)

// isData reports whether a model or a tool wrote all of an object or a list, its
// names and numbers too.
func isData(n *tree.Node) bool {
	switch n.Key {
	case "parsed", "parsed_output", "parsed_arguments", "structured_content", "structuredContent":
		return true
	case "input", "args", "arguments", "attributes":
		return n.Kind() == '{'
	case "response":
		return n.Parent().Key == "toolResponse" || n.Parent().Key == "functionResponse"
	}
	return false
}

// isLabel reports whether a field is one that the provider fills, not the model.
func isLabel(n *tree.Node) bool {
	switch parent := n.Parent(); n.Key {
	case "signature", "thoughtSignature", "thought_signature", "encrypted_content", "encrypted_index", "continuationToken":
		return true
	case "id", "object", "model", "type", "role", "status", "system_fingerprint", "service_tier", "obfuscation", "p",
		"finish_reason", "native_finish_reason", "stop_reason", "finishReason", "blockReason", "responseId", "modelVersion",
		"item_id", "call_id", "tool_use_id", "approval_request_id", "container_id", "file_id", "previous_response_id",
		"channel", "phase", "format", "severity", "probability", "modality", "mimeType", "media_type", "outcome", "@type":
		return !isForeign(n)
	case "name":
		return (parent.Key == "function" || parent.Key == "custom" || parent.Key == "functionCall" || parent.Key == "function_call" ||
			parent.Get("call_id") != nil || parent.Get("input") != nil || parent.Get("arguments") != nil) && !isForeign(n)
	case "code", "reason":
		return (parent.Key == "error" || parent.Key == "incomplete_details") && !isForeign(n)
	case "data":
		return parent.Get("type").Text() == "redacted_thinking" || parent.Get("type").Text() == "reasoning.encrypted"
	}
	return false
}

// isForeign reports whether a field lies inside one that the APIs do not have. An
// "id" or a "type" there may be anyone's text.
func isForeign(n *tree.Node) (foreign bool) {
	for up := n.Parent(); up != nil; up = up.Parent() {
		switch up.Key {
		case "", "choices", "delta", "message", "content", "thinking", "annotations", "reasoning_details", "audio", "images",
			"tool_calls", "function", "function_call", "custom", "error", "details",
			"response", "output", "item", "part", "summary", "annotation", "incomplete_details", "action", "actions",
			"operation", "sources", "results", "outputs", "environment", "pending_safety_checks",
			"content_block", "citation", "citations", "source", "caller", "container", "stop_details", "tool_references",
			"candidates", "parts", "functionCall", "toolCall", "toolResponse", "executableCode", "codeExecutionResult",
			"inlineData", "fileData":
		case "usage", "usageMetadata", "x_groq", "context_management", "conversation", "prompt", "text", "tools", "tool_choice",
			"content_filters", "content_filter_results", "prompt_filter_results", "promptFeedback", "safetyRatings":
			foreign = false // settings and accounts, at any depth
		default:
			foreign = true
		}
	}
	return foreign
}

// isOpaque reports whether a long string is a signature, a ciphertext or a picture.
func isOpaque(n *tree.Node, text string) bool {
	if head, picture, ok := strings.Cut(text[:maxSecret], ";base64,"); ok && strings.HasPrefix(head, "data:image/") {
		return tree.IsToken(head) && tree.IsToken(text[maxSecret-len(picture):])
	}
	key := n.Key
	return (key == "data" || key == "result" || key == "partial_image_b64" || key == "id" || key == "item_id" ||
		strings.HasPrefix(key, "encrypted_") || strings.HasSuffix(key, "ignature") || strings.HasSuffix(key, "oken")) && tree.IsToken(text)
}

// isProse reports whether a value is a string for the policy's rules.
func isProse(n *tree.Node) bool {
	text := n.Text()
	return text != "" && !isLabel(n) && (len(text) <= maxSecret || !isOpaque(n, text))
}
