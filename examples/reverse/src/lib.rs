//! A provider whose entrypoint reverses the characters of its input.

mod abi;

use abi::{Diagnostic, Handle, Host, Provider, Sink};
use std::ffi::c_void;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::{mem, ptr, slice, str};

/// A panic must not leave a provider, so this returns its failures.
fn forward(input: &[u8]) -> Result<String, String> {
    let text = str::from_utf8(input).map_err(|error| error.to_string())?;
    Ok(text.chars().rev().collect())
}

static HOST: AtomicPtr<Host> = AtomicPtr::new(ptr::null_mut());

extern "C" fn attach(host: *const Host, _artifact: *mut c_void, _: Sink) -> i32 {
    HOST.store(host as *mut Host, Ordering::Release);
    0
}

extern "C" fn start(_: Sink) -> i32 {
    0
}

extern "C" fn stop() {}

unsafe fn fail(sink: Sink, message: &str) -> i32 {
    let failure = Diagnostic {
        domain: "reverse".into(),
        message: message.into(),
        location: "".into(),
        help: "".into(),
        code: 1,
    };
    (sink.report)(sink.target, &failure);
    1
}

unsafe extern "C" fn invoke(
    _method: usize,
    _session: Handle,
    input: Handle,
    result: *mut Handle,
    sink: Sink,
) -> i32 {
    let host = &*HOST.load(Ordering::Acquire);
    let size = (host.buffer_size)(input);
    let mut bytes = ptr::NonNull::dangling().as_ptr();
    if size != 0 && (host.buffer_map)(input, 0, size, 0, &mut bytes, sink) != 0 {
        return 1;
    }
    let output = match forward(slice::from_raw_parts(bytes, size)) {
        Ok(output) => output,
        Err(message) => return fail(sink, &message),
    };
    *result = 0;
    if output.is_empty() {
        return 0;
    }
    if (host.buffer_create)(output.len(), ptr::null(), 0, result, sink) != 0 {
        return 1;
    }
    if (host.buffer_map)(*result, 0, output.len(), 1, &mut bytes, sink) != 0 {
        (host.buffer_release)(*result);
        return 1;
    }
    ptr::copy_nonoverlapping(output.as_ptr(), bytes, output.len());
    0
}

static PROVIDER: Provider = Provider {
    abi_version: abi::VERSION,
    struct_size: mem::size_of::<Provider>() as u32,
    functions: ptr::null(),
    function_count: 0,
    methods: [b"forward\0".as_ptr().cast()].as_ptr(),
    method_count: 1,
    attach,
    start,
    stop,
    call: None,
    invoke,
    object_name: None,
};

#[no_mangle]
pub extern "C" fn mln_native_module() -> *const Provider {
    &PROVIDER
}
