package pipeline

import (
	"testing"

	"github.com/icdlab/icdlab/llm"
)

func TestAModelOnAnotherHostInheritsNoCredentials(t *testing.T) {
	cfg := DefaultConfig()
	cfg.Endpoint.BaseURL, cfg.Endpoint.APIKeyEnv, cfg.Endpoint.RPM = "http://127.0.0.1:1/v1", "FIRST_KEY", 7
	cfg.Endpoint.Headers = map[string]string{"X-Token": "secret"}
	cfg.Models = []llm.Config{{Model: "same-host"}, {Model: "other-host", BaseURL: "http://127.0.0.1:2/v1"}}
	models := cfg.models()
	if same := models[0]; same.APIKeyEnv != "FIRST_KEY" || same.Headers == nil {
		t.Errorf("the model on the same host lost the credentials: %+v", same)
	}
	if other := models[1]; other.APIKeyEnv != "" || other.Headers != nil || other.RPM != 7 {
		t.Errorf("the model on another host has %+v", other)
	}
}
