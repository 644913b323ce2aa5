//! What this provider needs of `<mln/sdk/native/abi.h>`, which documents it.

use std::ffi::c_void;
use std::os::raw::c_char;

pub const VERSION: u32 = 1;

/// A buffer or a session.
pub type Handle = usize;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Text {
    data: *const u8,
    size: usize,
}

impl From<&str> for Text {
    fn from(text: &str) -> Text {
        Text { data: text.as_ptr(), size: text.len() }
    }
}

#[repr(C)]
pub struct Diagnostic {
    pub domain: Text,
    pub message: Text,
    pub location: Text,
    pub help: Text,
    pub code: u32,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Sink {
    pub report: unsafe extern "C" fn(*mut c_void, *const Diagnostic),
    pub target: *mut c_void,
}

/// The start of `mln_native_host`.
#[repr(C)]
pub struct Host {
    pub struct_size: u32,
    pub buffer_create: unsafe extern "C" fn(usize, *const i64, usize, *mut Handle, Sink) -> i32,
    pub buffer_share: unsafe extern "C" fn(Handle, *mut Handle, Sink) -> i32,
    pub buffer_release: unsafe extern "C" fn(Handle),
    pub buffer_size: unsafe extern "C" fn(Handle) -> usize,
    pub buffer_shape: unsafe extern "C" fn(Handle, *mut *const i64) -> usize,
    pub buffer_map: unsafe extern "C" fn(Handle, usize, usize, i32, *mut *mut u8, Sink) -> i32,
}

#[repr(C)]
pub struct Provider {
    pub abi_version: u32,
    pub struct_size: u32,
    pub functions: *const c_void,
    pub function_count: usize,
    pub methods: *const *const c_char,
    pub method_count: usize,
    pub attach: extern "C" fn(*const Host, *mut c_void, Sink) -> i32,
    pub start: extern "C" fn(Sink) -> i32,
    pub stop: extern "C" fn(),
    /// Called only if there are `functions`.
    pub call: Option<unsafe extern "C" fn(usize, Handle, *const c_void, *mut u64, Sink) -> i32>,
    pub invoke: unsafe extern "C" fn(usize, Handle, Handle, *mut Handle, Sink) -> i32,
    /// Called only if there are several `methods`.
    pub object_name: Option<unsafe extern "C" fn(usize, *mut Handle, Sink) -> i32>,
}

// It points only to constants.
unsafe impl Sync for Provider {}
