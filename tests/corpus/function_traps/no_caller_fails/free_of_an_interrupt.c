void hal_free_irq(void *dev);
static int dev;
void f(void) { hal_free_irq(&dev); }
