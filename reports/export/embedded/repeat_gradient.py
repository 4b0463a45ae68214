def repeat_gradient(grad, x, repeats, dim):
    x = x.detach().to(grad.dtype).requires_grad_()
    return torch.autograd.grad(torch.repeat_interleave(x, repeats, dim), x, grad)[0]
