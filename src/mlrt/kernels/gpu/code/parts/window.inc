// The constants of two `WindowAxis`.
#define WINDOW(INT)                                                                   \
  INT(height) INT(down_places) INT(down_window) INT(down_stride) INT(down_dilation)   \
  INT(down_padding) INT(breadth) INT(across_places) INT(across_window)                \
  INT(across_stride) INT(across_dilation) INT(across_padding)
