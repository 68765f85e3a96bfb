package api

import (
	"context"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/labstack/echo/v5"
	"github.com/labstack/echo/v5/middleware"

	"github.com/playhook/playhook/service/internal/access"
	"github.com/playhook/playhook/service/internal/fault"
)

// burstSeconds is how many seconds' worth of requests may come at once.
const burstSeconds = 2

type callerKey struct{}

// caller is who made the request. The generated handlers pass on nothing but the context.
func caller(ctx context.Context) access.Identity {
	who, _ := ctx.Value(callerKey{}).(access.Identity)
	return who
}

// authorize refuses a request without a token that opens the operation.
func (s *Server) authorize(op operation) echo.MiddlewareFunc {
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		if op.open {
			return next
		}
		return func(c *echo.Context) error {
			who, err := s.identify(c)
			if err != nil {
				return err
			}
			r := c.Request()
			c.SetRequest(r.WithContext(context.WithValue(r.Context(), callerKey{}, who)))
			if len(op.scopes) > 0 && !slices.ContainsFunc(op.scopes, who.Has) {
				return fault.Forbiddenf("this needs the scope %s", anyOf(op.scopes))
			}
			return next(c)
		}
	}
}

func anyOf(scopes []access.Scope) string {
	names := make([]string, len(scopes))
	for i, scope := range scopes {
		names[i] = strconv.Quote(string(scope))
	}
	return strings.Join(names, " or ")
}

// identify counts a request against its token, so that strangers behind the same proxy lock nobody out.
func (s *Server) identify(c *echo.Context) (access.Identity, error) {
	scheme, token, _ := strings.Cut(c.Request().Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		token = ""
	}
	who, err := s.Tokens.Identify(c.Request().Context(), strings.TrimSpace(token))
	account := who.ID
	if err != nil {
		account = "stranger " + c.RealIP()
	}
	if err := s.throttle(account); err != nil {
		return who, err
	}
	return who, err
}

func newLimiter(perSecond float64) *middleware.RateLimiterMemoryStore {
	if perSecond <= 0 {
		return nil
	}
	return middleware.NewRateLimiterMemoryStoreWithConfig(middleware.RateLimiterMemoryStoreConfig{Rate: perSecond, Burst: int(math.Ceil(perSecond * burstSeconds))})
}

func (s *Server) throttle(account string) error {
	if s.limiter == nil {
		return nil
	}
	allowed, err := s.limiter.Allow(account)
	if err == nil && !allowed {
		return fault.Newf(fault.Busy, "too many requests: the limit is %g a second", s.RateLimit)
	}
	return err
}
