"""What the toolchain, its plugins and the runtime share: the IR and the published schemas."""
