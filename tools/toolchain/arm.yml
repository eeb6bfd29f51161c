# The cross compiler and the emulator for --config=arm. After an edit, run `./dev lock arm`.
dependencies:
  - gxx_impl_linux-aarch64=14.3.0
  - qemu-execve-aarch64=10.2.2
  - sysroot_linux-aarch64=2.28
