package llm

import (
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// ErrRestricted reports that a restricted record was kept from a host that the user has not approved.
var ErrRestricted = errors.New("restricted records stay on this machine")

// CheckHost returns an ErrRestricted unless host is loopback or is among the approved ones.
// It compares names and looks nothing up.
func CheckHost(host string, approved []string) error {
	if host = normalHost(host); isLoopback(host) || isApproved(host, approved) {
		return nil
	}
	return fmt.Errorf("%w, so nothing of them was sent to %s. Data use agreements, such as MIMIC's, forbid sharing notes, "+
		"and what derives from them, with third parties. If yours allows this host, approve it with --allow-host %[2]s "+
		`(endpoint.allow_hosts in the config). If the records hold no patient data, mark them "public": true`, ErrRestricted, host)
}

// CheckURL is CheckHost for an endpoint, and for any proxy that the environment puts before it.
func CheckURL(base *url.URL, approved []string) error { return checkRoute(base, approved, proxyFor) }

func checkRoute(base *url.URL, approved []string, route func(*http.Request) (*url.URL, error)) error {
	if err := CheckHost(base.Hostname(), approved); err != nil {
		return err
	}
	proxy, err := route(&http.Request{URL: base})
	if err != nil {
		return fmt.Errorf("%w: the proxy that the environment names is not a URL", ErrRestricted)
	}
	// A proxy on loopback needs approval too: its job is to pass requests on.
	if proxy != nil && !isApproved(hostOf(proxy), approved) {
		return fmt.Errorf("%w: the environment sends calls to %s through the proxy %s. Approve that too with --allow-host %[3]s, or add %[2]s to NO_PROXY",
			ErrRestricted, hostOf(base), hostOf(proxy))
	}
	return nil
}

func proxyFor(request *http.Request) (*url.URL, error) {
	if isLoopback(hostOf(request.URL)) {
		return nil, nil
	}
	return http.ProxyFromEnvironment(request)
}

func hostOf(u *url.URL) string { return normalHost(u.Hostname()) }

func normalHost(host string) string { return strings.TrimSuffix(strings.ToLower(host), ".") }

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}

func isApproved(host string, approved []string) bool {
	return host != "" && slices.ContainsFunc(approved, func(approval string) bool { return approvedHost(approval) == host })
}

// ApprovedHosts returns AllowHosts as bare names, without the credentials that a URL among them may hold.
func (c Config) ApprovedHosts() (hosts []string) {
	for _, approval := range c.AllowHosts {
		hosts = append(hosts, approvedHost(approval))
	}
	return hosts
}

// approvedHost takes an approval as a host, with or without a port, or as a whole URL.
func approvedHost(approval string) string {
	approval = strings.TrimSpace(approval)
	if _, err := netip.ParseAddr(approval); err == nil {
		return normalHost(approval)
	}
	if !strings.Contains(approval, "://") {
		approval = "//" + approval
	}
	if u, err := url.Parse(approval); err == nil {
		return hostOf(u)
	}
	return ""
}
