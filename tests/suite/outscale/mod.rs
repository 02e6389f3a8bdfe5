//! Outscale OKS.
